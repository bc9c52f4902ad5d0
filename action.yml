name: rowcast check
description: Tells what schema migrations do to MySQL and MariaDB replication, on the migration's own line.
inputs:
  migration:
    description: A file or folder of SQL migrations.
    required: true
  source:
    description: The schema before them, unless the folder holds its whole history.
  since:
    description: The first step to judge, such as V7.
  for:
    description: The applier, which is rowcast, mysql or mariadb.
  slave-type-conversions:
    description: The conversions that the replicas allow.
  rollout:
    description: replica-first or source-first. By default a step fails only if both do.
  fail-on:
    description: The mildest finding that fails.
  tarball:
    description: The URL of a tarball from `./dev package`. Without it, rowcast must be on the PATH.
runs:
  using: composite
  steps:
    - shell: bash
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        OPTION_MIGRATION: ${{ inputs.migration }}
        OPTION_SOURCE: ${{ inputs.source }}
        OPTION_SINCE: ${{ inputs.since }}
        OPTION_FOR: ${{ inputs.for }}
        OPTION_SLAVE_TYPE_CONVERSIONS: ${{ inputs.slave-type-conversions }}
        OPTION_ROLLOUT: ${{ inputs.rollout }}
        OPTION_FAIL_ON: ${{ inputs.fail-on }}
        TARBALL: ${{ inputs.tarball }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh"'
