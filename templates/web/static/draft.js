// Keeps the editor's text on the server, and in the tab until the server has it.
import { $, sendRequest, t, userTag } from "./common.js";
import { chooseVersion } from "./conflict.js";

const DEBOUNCE_MILLISECONDS = 600;
const RETRY_MILLISECONDS = 3000;
const KEEPALIVE_CHARACTERS = 16000; // A request that outlives its page may hold 64 KiB.

export class Draft {
  #path;
  #storageKey;
  #editor;
  #onError;
  #savedSource;
  #baseVersions; // The versions on the server that the next save replaces.
  #conflicts = []; // The server's other versions.
  #timer;
  #isSaving = false;
  #hasFailed = false;
  #needsSave = false; // Even if the text is unchanged, because the student has chosen a version.

  constructor(level, { version, conflicts }, editor, onError) {
    this.#path = `levels/${encodeURIComponent(level)}/draft`;
    this.#storageKey = `unsaved draft ${userTag} ${level}`;
    this.#editor = editor;
    this.#onError = onError;
    this.#savedSource = editor.source;
    this.#baseVersions = [version];
    editor.onChange(() => {
      if (!this.#hasFailed) this.#showStatus(t("Saving…", "保存中…"));
      this.#scheduleSave(DEBOUNCE_MILLISECONDS);
    });
    const unsaved = JSON.parse(sessionStorage.getItem(this.#storageKey));
    if (unsaved && unsaved.source !== editor.source) {
      editor.source = unsaved.source;
      this.#baseVersions = unsaved.baseVersions;
    } else {
      sessionStorage.removeItem(this.#storageKey);
      this.#setConflicts(conflicts);
    }
    $("#choose-version").onclick = () => this.#resolveConflict();
    addEventListener("focus", () => this.#fetchChanges());
    addEventListener("blur", () => this.save());
    document.addEventListener("visibilitychange", () => (document.hidden ? this.save() : this.#fetchChanges()));
    addEventListener("beforeunload", (event) => {
      if (!this.#isUnsaved) return;
      const { source } = editor;
      const mayBeLost = this.#hasFailed || this.#isSaving || source.length > KEEPALIVE_CHARACTERS;
      sessionStorage.setItem(this.#storageKey, JSON.stringify({ source, baseVersions: this.#baseVersions }));
      this.save();
      if (mayBeLost) event.preventDefault();
    });
  }

  get #isUnsaved() {
    return this.#needsSave || this.#editor.source !== this.#savedSource;
  }

  /** One request at a time, so that an older text never arrives last. */
  async save() {
    if (this.#isSaving) return this.#scheduleSave(DEBOUNCE_MILLISECONDS);
    const body = this.#editor.source;
    const replaced = this.#baseVersions;
    this.#isSaving = true;
    try {
      if (this.#isUnsaved || this.#hasFailed) {
        const keepalive = body.length <= KEEPALIVE_CHARACTERS;
        const query = { replaces: replaced.join() };
        const { version, conflicts } = await sendRequest(this.#path, { method: "PUT", body, keepalive, query });
        // The student may have chosen a version while the request was in flight.
        const chosen = this.#baseVersions.filter((each) => !replaced.includes(each));
        this.#baseVersions = [version, ...chosen];
        this.#needsSave = chosen.length > 0;
        this.#setConflicts(conflicts.filter((each) => !chosen.includes(each.version)));
      }
      [this.#savedSource, this.#hasFailed] = [body, false];
      sessionStorage.removeItem(this.#storageKey);
      if (!this.#isUnsaved) this.#showStatus(t("Saved", "已保存"));
    } catch (error) {
      this.#hasFailed = true;
      this.#showStatus(t("Not saved", "未保存"));
      if (!error.isTransient) this.#onError(error);
      this.#scheduleSave(RETRY_MILLISECONDS);
    } finally {
      this.#isSaving = false;
    }
  }

  /** Load what was typed in another tab or on another computer. */
  async #fetchChanges() {
    const before = this.#baseVersions;
    const reply = await sendRequest(this.#path).catch(() => null);
    if (!reply || this.#isUnsaved || this.#isSaving || this.#baseVersions !== before) return;
    const drafts = [reply, ...reply.conflicts];
    const own = drafts.find(({ version }) => before.includes(version)) ?? reply;
    this.#editor.source = this.#savedSource = own.source;
    this.#baseVersions = [own.version];
    this.#setConflicts(drafts.filter((draft) => draft !== own));
  }

  /** The dialog opens by itself only when a conflict begins. */
  #setConflicts(conflicts) {
    const isNew = conflicts.length > 0 && this.#conflicts.length === 0;
    this.#conflicts = conflicts;
    $("#choose-version").hidden = conflicts.length === 0;
    if (isNew) this.#resolveConflict();
  }

  async #resolveConflict() {
    const conflicts = this.#conflicts;
    const source = await chooseVersion(this.#editor.source, conflicts);
    if (source === null) return;
    this.#baseVersions = [...this.#baseVersions, ...conflicts.map(({ version }) => version)];
    this.#needsSave = true;
    this.#editor.source = source;
    await this.save();
  }

  #scheduleSave(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), milliseconds);
  }

  #showStatus(message) {
    $("#saved").textContent = message;
    $("#saved").classList.toggle("failed", this.#hasFailed);
  }
}
