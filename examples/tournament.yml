# A Metaculus bot on a schedule. Copy this to .github/workflows/ in a private copy of this
# repository, and add the secrets METACULUS_TOKEN and ANTHROPIC_API_KEY. See docs/tournament.md.
name: Tournament

on:
  schedule:
    - cron: "7,27,47 * * * *" # some questions are open for only three hours
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once could each find a question unanswered.
concurrency:
  group: tournament
  cancel-in-progress: false

env:
  ODDSMITH_HOME: ${{ github.workspace }}/.oddsmith

jobs:
  forecast:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: .ci/constraints.txt
      - run: pip install --constraint .ci/constraints.txt .

      # A cache cannot be overwritten, so each run saves its own and restores the newest.
      - name: Restore the ledger
        uses: actions/cache/restore@v4
        with:
          path: .oddsmith
          key: ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ledger-

      - name: Forecast and post
        timeout-minutes: 45 # on the step, so that the ledger is still saved
        run: oddsmith tournament "$TOURNAMENT" --execute --limit 10 --max-cost 5
        env:
          TOURNAMENT: ${{ vars.TOURNAMENT || 'bot-testing-area' }}
          AGENT_DEFAULT: claude-sonnet-5-5
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          METACULUS_TOKEN: ${{ secrets.METACULUS_TOKEN }}

      - name: Save the ledger
        if: always()
        uses: actions/cache/save@v4
        with:
          path: .oddsmith
          key: ledger-${{ github.run_id }}-${{ github.run_attempt }}
