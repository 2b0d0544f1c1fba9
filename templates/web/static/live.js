// Refreshes the class board, keeping what the instructor has opened.
import { $, setHtml, sleep, sendRequest, t } from "./common.js";

const MIN_INTERVAL_MILLISECONDS = 2000;
const board = $("#board");
let shownHtml = board.innerHTML;

function showBoard(html) {
  const listFocusable = () => [...board.querySelectorAll("a, summary")];
  const getName = (element) => element.href ?? element.parentElement.id;
  const opened = new Set([...board.querySelectorAll("details[open]")].map(({ id }) => id));
  const focused = listFocusable().includes(document.activeElement) && getName(document.activeElement);
  setHtml(board, (shownHtml = html));
  for (const details of board.querySelectorAll("details")) details.open = opened.has(details.id);
  listFocusable().find((element) => getName(element) === focused)?.focus({ preventScroll: true });
}

function showStatus(message, tone) {
  if ($("#pulse").textContent === message) return;
  Object.assign($("#pulse"), { textContent: message, className: `badge ${tone}` });
}

showBoard(shownHtml);
showStatus(t("live", "实时更新"), "passed");
for (let cost = 0; ; ) {
  // A large class is asked for less often, so that its grading comes first.
  await sleep(Math.max(MIN_INTERVAL_MILLISECONDS, 10 * cost));
  if (document.hidden) continue;
  const startedAt = performance.now();
  try {
    const { html } = await sendRequest("class");
    if (html !== shownHtml) showBoard(html);
    showStatus(t("live", "实时更新"), "passed");
    cost = Math.min(performance.now() - startedAt, 3000);
  } catch (error) {
    showStatus(error.message, "error");
  }
}
