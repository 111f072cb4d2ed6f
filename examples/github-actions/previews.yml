# Opens a preview for each pull request, and closes it afterwards. Copy this file to
# .github/workflows/, set the variable HOLDFAST_URL and the secret HOLDFAST_KEY (a workspace's key)
# in the repository, and edit the three settings below. The runner must be able to reach the host.
name: Preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions: {}

# One run at a time for each pull request, so that a close waits for the open before it.
concurrency: preview-${{ github.event.pull_request.number }}

# Values reach the scripts as variables, and never as part of their text.
env:
  SOURCE_YARD: shop
  REDACT: email, phone
  SAMPLE_RATE: "0.25"
  HOLDFAST_URL: ${{ vars.HOLDFAST_URL }}
  REPO: ${{ github.repository }}
  NUMBER: ${{ github.event.pull_request.number }}

defaults:
  run:
    shell: bash

jobs:
  preview:
    # Pull requests from forks and from Dependabot are given no secrets.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository &&
      github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Open the preview
        id: open
        if: github.event.action != 'closed'
        env:
          HOLDFAST_KEY: ${{ secrets.HOLDFAST_KEY }}
        run: |
          answer="$RUNNER_TEMP/preview.json"
          trap 'rm -f "$answer"' EXIT
          input=$(jq --null-input '{
            repo: env.REPO,
            number: (env.NUMBER | tonumber),
            sourceYardId: env.SOURCE_YARD,
            redact: [env.REDACT | splits(" *, *")],
            sampleRate: (env.SAMPLE_RATE | tonumber)
          }')

          # Trying again is safe: a second open only moves the deadline.
          if ! curl --silent --show-error --fail-with-body --retry 3 --output "$answer" \
            --header @- --json "$input" "${HOLDFAST_URL%/}/api/v1/acp/previews/open" \
            <<< "Authorization: Bearer $HOLDFAST_KEY"; then
            jq --compact-output .error "$answer"
            exit 1
          fi

          # The location may hold a password, so it is masked before anything can print it.
          jq --raw-output '
            .location | (., capture("://[^:/]*:(?<password>[^@]+)@").password)
            | "::add-mask::" + gsub("%"; "%25")' "$answer"
          jq --raw-output '"location=" + .location' "$answer" >> "$GITHUB_OUTPUT"
          jq --raw-output '
            "The preview \(.key) lasts until \(.expiresAt).", (.warnings[] | "- " + @html)
          ' "$answer" >> "$GITHUB_STEP_SUMMARY"

      # Your own steps go here, since a masked value cannot be passed to another job:
      #
      # - if: github.event.action != 'closed'
      #   run: ./deploy-review-app
      #   env:
      #     DATABASE_URL: ${{ steps.open.outputs.location }}

      - name: Close the preview
        id: close
        if: github.event.action == 'closed'
        env:
          HOLDFAST_KEY: ${{ secrets.HOLDFAST_KEY }}
        run: |
          input=$(jq --null-input '{repo: env.REPO, number: (env.NUMBER | tonumber)}')
          curl --silent --show-error --fail-with-body --retry 3 \
            --header @- --json "$input" "${HOLDFAST_URL%/}/api/v1/acp/previews/close" \
            <<< "Authorization: Bearer $HOLDFAST_KEY"
