// A level's page: evaluating, the history, and the editor's buttons.
import { $, downloadFile, sendRequest, setHtml, sleep, t } from "./common.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { showPane, showSection } from "./panes.js";

const STAGES = {
  running: t("Evaluating…", "评测中…"),
  scored: t("Looking for the causes…", "正在分析原因…"),
  queued: t("Your attempt is saved, and waits for its turn…", "已提交，正在排队…"),
  preparing: t("Your attempt is saved. This level's cases are being prepared…", "已提交，正在准备本关的用例…"),
  delayed: t(
    "Your attempt is saved. The grader has a fault, and will try again by itself.",
    "已提交。评测程序出现故障，稍后会自动重试。",
  ),
};

const initialState = JSON.parse($("#initial-state").textContent);
const base = `levels/${encodeURIComponent(initialState.level)}`;
const editor = new Editor($("#editor"), initialState.draft.source);
const draft = new Draft(initialState.level, initialState.draft, editor, showError);
const recoverableSources = new Set([initialState.stub]); // Texts that replacing would not lose.
const pendingSources = new Set(); // Texts that await their verdict.
let latestAttemptId = 0; // Only the attempt with this id has its verdict shown.
let evaluatedSource = null; // The text that the shown verdict is about.

function showNotice(message, kind = "") {
  if ($("#notice").textContent === message) return; // A screen reader would say it again.
  Object.assign($("#notice"), { textContent: message, className: kind });
}

function showError(error) {
  showNotice(error.message, "error");
}

function showPanel(name) {
  for (const tab of document.querySelectorAll("[data-panel]")) {
    tab.ariaPressed = tab.dataset.panel === name;
    $(`#${tab.dataset.panel}`).hidden = tab.dataset.panel !== name;
  }
  updateOutdatedNote();
}

function updateOutdatedNote() {
  const isCurrent = evaluatedSource === null || evaluatedSource === editor.source;
  $("#outdated").hidden = isCurrent || $("#verdict").hidden || pendingSources.has(editor.source);
}

function showVerdict(attempt) {
  evaluatedSource = attempt.source;
  recoverableSources.add(attempt.source);
  setHtml($("#verdict"), attempt.html);
  setHtml($("#standing"), attempt.standing);
  for (const links of document.querySelectorAll(".shortcuts")) {
    links.parentElement.querySelector(".points").before(links);
  }
  showPanel("verdict");
  $("#verdict").scrollTop = 0;
  $("#spoken").textContent = $(".headline").innerText;
  // Line numbers mean nothing once the code has changed.
  const tasks = attempt.source === editor.source ? attempt.tasks : [];
  editor.markFailures(tasks);
  const failed = tasks.find(({ status }) => !["passed", "blank", "pending"].includes(status));
  if (failed) editor.revealTask(failed.name, false);
}

/** Follow an attempt to its verdict, through a restart of the server if need be. */
async function watchAttempt(attempt) {
  latestAttemptId = Math.max(latestAttemptId, attempt.id);
  const query = {};
  while (attempt.stage !== "done" && attempt.id === latestAttemptId) {
    if (attempt.stage === "scored") {
      showVerdict(attempt);
      $("#verdict").ariaBusy = false;
      query.after = "scored";
    }
    showNotice(STAGES[query.after && attempt.stage === "running" ? "scored" : attempt.stage], "busy");
    attempt = await sendRequest(`${base}/attempts/${attempt.id}`, { query }).catch(async (error) => {
      if (!error.isTransient) throw error;
      await sleep(2000);
      return { ...attempt, stage: "queued" };
    });
  }
  if (attempt.id !== latestAttemptId) return;
  showNotice("");
  showVerdict(attempt);
}

async function submitAttempt() {
  const body = editor.source;
  if (pendingSources.has(body)) return;
  pendingSources.add(body);
  updateOutdatedNote();
  showPane("work");
  draft.save();
  $("#verdict").ariaBusy = true;
  $("#spoken").textContent = "";
  showNotice(STAGES.running, "busy");
  try {
    const attempt = await sendRequest(`${base}/attempts`, { method: "POST", body });
    recoverableSources.add(body);
    await watchAttempt(attempt);
  } catch (error) {
    showError(error);
  }
  pendingSources.delete(body);
  updateOutdatedNote();
  $("#verdict").ariaBusy = pendingSources.size > 0;
}

async function showHistory(page) {
  setHtml($("#history"), (await sendRequest(`${base}/history/${page}`)).html);
  showPanel("history");
}

/** Put `source` into the editor, asking first if that would drop code that is kept nowhere else. */
async function replaceSource(source) {
  if (source !== editor.source && !recoverableSources.has(editor.source)) {
    const dialog = $("#confirm");
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((resolve) => (dialog.onclose = resolve));
    if (!dialog.returnValue) return false;
  }
  editor.source = source;
  if (!pendingSources.size) showNotice("");
  return true;
}

async function restoreAttempt(id) {
  const attempt = await sendRequest(`${base}/attempts/${id}`);
  if (!(await replaceSource(attempt.source))) return;
  showVerdict(attempt);
  showNotice(t("Restored.", "已恢复。"));
  editor.focus();
}

async function uploadFile() {
  const [body] = $("#file").files;
  $("#file").value = "";
  if (!body) return;
  const { source } = await sendRequest(`${base}/upload`, { method: "POST", body, query: { name: body.name } });
  await replaceSource(source);
}

/** What a button does, by its data attribute. */
const ACTIONS = {
  panel: (name) => (name === "history" ? showHistory(0) : showPanel(name)),
  page: (page) => showHistory(page).then(() => $("#history").focus()),
  attempt: restoreAttempt,
  task: (id) => document.getElementById(id).scrollIntoView(),
  code: (task) => editor.revealTask(task, true),
  section: showSection,
};
$(".results").onclick = ({ target }) => {
  const [action, value] = Object.entries(target.closest("button")?.dataset ?? {})[0] ?? [];
  ACTIONS[action]?.(value)?.catch(showError);
};
editor.onChange(updateOutdatedNote);
$("#evaluate").onclick = submitAttempt;
$("#reset").onclick = () => replaceSource(initialState.stub);
$("#upload").onclick = () => $("#file").click();
$("#file").onchange = () => uploadFile().catch(showError);
$("#download").onclick = () => downloadFile(`${initialState.level}.py`, editor.source);
$("#skip").onclick = () => {
  showPane("work");
  editor.focus();
};
addEventListener(
  "keydown",
  (event) => {
    const action = { Enter: submitAttempt, s: () => draft.save() }[event.key];
    if (!action || !(event.ctrlKey || event.metaKey) || $("dialog[open]")) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) action();
  },
  { capture: true },
);
if (/Mac|iPad/.test(navigator.userAgent)) $("#evaluate kbd").textContent = "⌘ ↵";
if (initialState.attempt) watchAttempt(initialState.attempt).catch(showError);
