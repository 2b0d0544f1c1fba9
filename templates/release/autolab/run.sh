#!/usr/bin/env bash
# Autolab reads the scores from the last line of output, and releases a 0 for every problem if it
# cannot. So that line has null scores until there is a result, even if Tango kills the job.
no_scores='<<{"scores": {}.fromkeys(points)} | tojson>>'
echo "$no_scores"

# A Tango job may write no file over 100 MiB, so the image must have the grader already.
if TENSORGRADER_NO_INSTALL=1 bash autograder/grader.sh check <<name>>.py --course autograder/course \
  --exercise <<name>> --lang <<language>> --hosted . --format autolab >report.txt 2>errors.txt; then
  cat report.txt
else
  tail -n 5 errors.txt
<% if zh %>
  echo "评测程序出现故障，这次提交没有分数。请联系老师重新评测。"
<% else %>
  echo "The grader failed, so this submission has no score. Ask the course staff to regrade it."
<% endif %>
  echo "$no_scores"
fi
