name: spvdiff
description: Tells reviewers, in one comment, what a pull request does to its SPIR-V.

inputs:
  paths:
    description: Git pathspecs to compare, one a line. Each must match a file. Empty means the whole repository.
    default: ""
  sources:
    description: Whether to compile the GLSL, HLSL and Slang of both sides; true or false. The compilers must be on the PATH.
    default: "false"
  compile:
    description: How to compile, one rule a line, as a glob and then a command with {input} and {output}. It implies sources.
    default: ""
  old:
    description: A folder of shaders that were built from the base. With new, the two folders are compared in place of the commits.
    default: ""
  new:
    description: A folder of shaders that were built from the pull request.
    default: ""
  fail-on:
    description: Fail from this verdict up (equivalent, debug, text, code, interface), on breaking, on differs (breaking, or other results), on unproved (breaking, or changed code that is not proved the same), or never. Those three also fail if the paths hold no SPIR-V.
    default: never
  allow:
    description: Kinds of interface change that do not fail, such as version, and ids of approved breaking changes. Spaces or commas part them. It needs a fail-on of interface, breaking, differs or unproved.
    default: ""
  cost:
    description: Whether the report counts instructions and words, old and new; true or false.
    default: "false"
  prove:
    description: Whether to prove that each file computes the same, or find an input on which it differs; true or false.
    default: "false"
  given:
    description: Inputs that the application fixes or bounds, one a line, as NAME=VALUE or NAME=LOW..HIGH. It implies prove.
    default: ""
  tolerance:
    description: With prove, the largest error of a float result that does not count as a difference, relative to its size. Empty means 0.0001.
    default: ""
  validate:
    description: Whether a module that spirv-val no longer accepts is a breaking change; true or false. spirv-val must be on the PATH.
    default: "false"
  target-env:
    description: The environment to validate for, such as vulkan1.2. It implies validate.
    default: ""
  comment:
    description: Whether to comment, true or false. The job summary gets the report either way.
    default: "true"
  key:
    description: Each key has a comment of its own.
    default: default
  artifact:
    description: The name of the artifact with report.html and report.md. Empty uploads nothing.
    default: spvdiff
  report:
    description: A report.md from an earlier workflow. It is posted, and nothing is compared.
    default: ""
  token:
    description: A token that may write comments.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # In a container job, that Python finds its own library only through LD_LIBRARY_PATH, which
    # setup-python exports only together with the rest of the environment.
    # The pull request's author wrote the checkout. -P keeps it off Python's import path, and pip
    # runs elsewhere, since on Windows it would look for programs in the current folder.
    - name: Install spvdiff
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -P -m pip install --quiet --disable-pip-version-check --upgrade \
          --target "$RUNNER_TEMP/spvdiff-packages" "$GITHUB_ACTION_PATH"

    - id: review
      name: Compare and comment
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/spvdiff-packages
        GITHUB_TOKEN: ${{ inputs.token }}
        SPVDIFF_PATHS: ${{ inputs.paths }}
        SPVDIFF_SOURCES: ${{ inputs.sources }}
        SPVDIFF_COMPILE: ${{ inputs.compile }}
        SPVDIFF_OLD: ${{ inputs.old }}
        SPVDIFF_NEW: ${{ inputs.new }}
        SPVDIFF_FAIL_ON: ${{ inputs.fail-on }}
        SPVDIFF_ALLOW: ${{ inputs.allow }}
        SPVDIFF_COST: ${{ inputs.cost }}
        SPVDIFF_PROVE: ${{ inputs.prove }}
        SPVDIFF_GIVEN: ${{ inputs.given }}
        SPVDIFF_TOLERANCE: ${{ inputs.tolerance }}
        SPVDIFF_VALIDATE: ${{ inputs.validate }}
        SPVDIFF_TARGET_ENV: ${{ inputs.target-env }}
        SPVDIFF_COMMENT: ${{ inputs.comment }}
        SPVDIFF_KEY: ${{ inputs.key }}
        SPVDIFF_ARTIFACT: ${{ inputs.artifact }}
        SPVDIFF_REPORT: ${{ inputs.report }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -P "$GITHUB_ACTION_PATH/tools/action.py"

    - name: Upload the reports
      if: ${{ !cancelled() && steps.review.outputs.folder != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.review.outputs.folder }}
        # Only a re-run may replace it. Two uses with one name fail, rather than lose a report.
        overwrite: ${{ github.run_attempt != '1' }}
