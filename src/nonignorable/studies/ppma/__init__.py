"""Yang and Little's study of spline proxy pattern-mixture analysis (PPMA)."""
