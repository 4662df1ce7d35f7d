"""A test host that is a virtual machine, in which all but the card and Ubuntu's packages is real."""
