"""This package judges each reproduced number against the published one."""
