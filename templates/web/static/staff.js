// Posts the staff pages' forms. A refused form keeps its input, and an accepted one reloads the page.
import { $, createElement, downloadFile, sendRequest, t } from "./common.js";

const REPLY_KEY = "last staff reply";
const ACTION_PREFIX = "/api/";

function showReply({ messages, change }) {
  if (!messages.length) return;
  const box = $("#messages");
  box.replaceChildren(createElement("div", {}, messages.join("\n")));
  if (change) {
    const field = createElement("input", { type: "hidden", name: "change", value: change });
    const button = createElement("button", {}, t("Undo", "撤销"));
    box.append(createElement("form", { action: "/api/class/undo", className: "inline" }, field, button));
  }
  const onclick = () => box.replaceChildren();
  box.append(createElement("button", { className: "quiet", ariaLabel: t("Close", "关闭"), onclick }, "✕"));
}

async function postForm(form) {
  const body = new FormData(form);
  for (const { name, files } of form.querySelectorAll("[type=file]")) {
    if (files.length) body.set(`${name}_modified`, files[0].lastModified);
  }
  const path = form.getAttribute("action").slice(ACTION_PREFIX.length);
  const reply = await sendRequest(path, { method: "POST", body });
  if (reply.file) {
    downloadFile(reply.file.name, Uint8Array.from(atob(reply.file.base64), (byte) => byte.charCodeAt(0)));
  }
  if (reply.stays) return showReply(reply);
  sessionStorage.setItem(REPLY_KEY, JSON.stringify(reply));
  if (form.dataset.next) location.assign(form.dataset.next);
  else location.reload();
  await new Promise(() => {}); // The form stays busy until the page is replaced.
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.getAttribute("action").startsWith(ACTION_PREFIX)) return;
  event.preventDefault();
  if (form.ariaBusy === "true" || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.querySelector(".form-error")?.remove();
  form.ariaBusy = true;
  try {
    await postForm(form);
  } catch ({ message }) {
    const text = message[0].toUpperCase() + message.slice(1);
    form.append(createElement("p", { className: "form-error", role: "alert" }, text));
  }
  form.ariaBusy = false;
});

for (const input of document.querySelectorAll("[data-filter]")) {
  input.oninput = () => {
    for (const row of $(input.dataset.filter).tBodies[0].rows) {
      row.hidden = !row.cells[0].textContent.toLowerCase().includes(input.value.trim().toLowerCase());
    }
  };
}

const lastReply = JSON.parse(sessionStorage.getItem(REPLY_KEY));
sessionStorage.removeItem(REPLY_KEY);
if (lastReply) showReply(lastReply);
