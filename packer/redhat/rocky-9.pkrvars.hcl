family = "redhat"

release = "Rocky Linux release 9"
