# .github/workflows/review.yml: for pull requests from branches of this repository.
name: SPIR-V review

on: [pull_request, merge_group]

permissions:
  contents: read
  pull-requests: write

# A new push cancels the run for the one before it.
concurrency:
  group: spvdiff-${{ github.event.pull_request.number || github.ref }}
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
