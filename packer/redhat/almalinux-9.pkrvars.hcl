family = "redhat"

release = "AlmaLinux release 9"
