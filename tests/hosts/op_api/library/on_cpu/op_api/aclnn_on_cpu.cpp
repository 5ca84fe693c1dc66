aclnnStatus aclnnOnCpuGetWorkspaceSize(uint64_t* size, aclOpExecutor** executor) { return 0; }
