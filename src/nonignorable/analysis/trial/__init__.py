"""Reading a trial by the rules that `dropout` and `effect` share."""
