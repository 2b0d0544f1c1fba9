# For a private repository: it holds the solution and the hidden cases.
name: Grade <<name>>

on: workflow_dispatch

permissions:
  contents: read

jobs:
  # The only job with the secret. It runs none of the students' code.
  collect:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Refuse a public repository
        if: ${{ !github.event.repository.private }}
        run: |
          echo "::error::This repository holds solutions and grades. Make it private."
          exit 1
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Collect the submissions
        env:
          GH_TOKEN: ${{ secrets.STUDENT_REPOSITORIES_TOKEN }}
        shell: bash
        run: |
          mkdir -p submissions
          touch repositories.txt
          sed -e '1s/^\xEF\xBB\xBF//' -e 's/\r//g' -e 's/#.*//' repositories.txt |
            while read -r repository student || [[ -n $repository ]]; do
              [[ -n $repository ]] || continue
              directory=submissions/${student:-${repository##*/}}
              gh repo clone "$repository" "$directory" -- --quiet --depth 1 </dev/null
              rm -rf "$directory/.git"
            done
          # An upload would follow a student's symbolic links, and tar does not.
          tar -czf submissions.tar.gz --exclude '*.whl' --exclude '*.msgpack' submissions
      - uses: actions/upload-artifact@v7
        with:
          name: submissions
          path: submissions.tar.gz
          retention-days: 1

  # Student code runs in the sandbox, with no network, environment or files of this job.
  grade:
    needs: collect
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
<% include "github/install.yml" %>
      - uses: actions/download-artifact@v8
        with:
          name: submissions
      - name: Grade with the hidden cases
        shell: bash
        run: |
          rm -rf submissions
          tar -xzf submissions.tar.gz
          ~/tensorgrader/bin/grader grade submissions --course course --exercise <<name>> \
            --lang <<language>> --out out | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: grades
          path: out
