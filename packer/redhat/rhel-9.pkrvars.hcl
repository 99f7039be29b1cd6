family = "redhat"

release = "Red Hat Enterprise Linux release 9"
