"""What lint says: findings, their rules, waivers and output formats."""
