"""The aclnn functions of operator projects: which there are, and the building and running of hand-written ones."""
