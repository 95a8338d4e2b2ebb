"""Judging each reproduced number against print."""
