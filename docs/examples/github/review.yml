# .github/workflows/review.yml: for pull requests from branches of this repository.
name: SPIR-V review

on: pull_request

permissions:
  contents: read
  pull-requests: write

# One run at a time for each pull request, so that an old report never replaces a newer one.
concurrency:
  group: spvdiff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  spvdiff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/spvdiff@REF # where you keep spvdiff, and a commit of it
        with:
          paths: |
            shaders
            tests/goldens
          fail-on: breaking
