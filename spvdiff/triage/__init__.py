"""Two trees of files, in folders or in git, to a `Report`; and accepting part of one."""
