add_all_modules_sources(OPTYPE pick DEPENDENCIES lender ACLNNTYPE aclnn)
