team = "the platform team"
