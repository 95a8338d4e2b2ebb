"""Judging each reproduced number against the published one."""
