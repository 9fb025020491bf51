"""Keeping one comment on a pull request at GitHub, Gitea or GitLab."""
