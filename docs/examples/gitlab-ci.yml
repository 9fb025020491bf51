# A job for .gitlab-ci.yml. GITLAB_TOKEN is a masked CI/CD variable of the project.
spvdiff:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # One job at a time. In whatever order they run, only the latest commit's job comments.
  resource_group: spvdiff-$CI_MERGE_REQUEST_IID
  variables:
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -qq -y git-lfs # only for shaders in Git LFS
    - pip install "SPVDIFF_LOCATION" # a folder, a wheel or a git+https URL
  script:
    - range="$CI_MERGE_REQUEST_DIFF_BASE_SHA..${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
    - spvdiff git "$range" --fetch-lfs --format html --fail-on never -o report.html || status=$?
    - spvdiff git "$range" --fetch-lfs --format markdown --fail-on breaking -o report.md || status=$?
    - spvdiff comment report.md
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [report.html]
