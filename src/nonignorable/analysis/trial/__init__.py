"""This package reads a trial by the rules that `dropout` and `effect` share."""
