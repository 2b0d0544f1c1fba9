// Follows the grading of uploaded downloads, then reloads the page for the work to be assigned.
import { $, sendRequest, setHtml, sleep } from "./common.js";

const POLL_MILLISECONDS = 1000;

while ($("#jobs [data-running]")) {
  await sleep(POLL_MILLISECONDS);
  const reply = await sendRequest("class/progress").catch(() => null);
  if (!reply) continue;
  setHtml($("#jobs"), reply.html);
  const hasChosenFile = [...document.querySelectorAll("[type=file]")].some(({ files }) => files.length);
  if (!reply.running && !hasChosenFile) location.reload();
}
