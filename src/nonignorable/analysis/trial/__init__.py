"""Reading a trial, for every analysis of one."""
