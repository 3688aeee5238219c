// Questions that wait for an answer, and screens that fill the window. Both are native dialogs.

import { store } from "../core/store.js";
import { h, useLayoutEffect, useRef } from "../vendor/preact.js";
import { Notices } from "./notices.js";

const asked = store(/** @type {Children} */ (null));
export const openScreens = store(0);

export const Dialogs = () => asked.use();

/** @param {{label: string, kind: string, close: () => void, children?: Children}} props */
function Modal({ label, kind, close, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () =>
      queueMicrotask(() => {
        if (opener instanceof HTMLElement && opener.tabIndex >= 0)
          opener.focus({ preventScroll: true });
      });
  }, []);
  /** Escape must go through `close`, which may have an address to change. @param {KeyboardEvent} event */
  const onKeyDown = (event) => {
    if (event.key !== "Escape" || event.defaultPrevented) return;
    event.preventDefault();
    close();
  };
  return h(
    "dialog",
    { ref: dialog, class: kind, tabIndex: -1, "aria-label": label, onKeyDown, onClose: close },
    children,
  );
}

/** @param {{label: string, kind: string, close: () => void, children?: Children}} props */
export function Screen({ children, kind, ...props }) {
  useLayoutEffect(() => {
    openScreens.set(openScreens.get() + 1);
    return () => openScreens.set(openScreens.get() - 1);
  }, []);
  return h(Modal, { ...props, kind: `screen ${kind}` }, children, h(Notices, {}));
}

/**
 * Show a dialog, and wait for its answer. That is undefined if the user cancels or goes Back.
 * @template T
 * @param {string} title
 * @param {(answer: (value?: T) => void) => Children} draw
 * @returns {Promise<T | undefined>}
 */
export function ask(title, draw) {
  return new Promise((resolve) => {
    const cancel = () => answer();
    /** @param {T} [value] */
    const answer = (value) => {
      removeEventListener("popstate", cancel);
      asked.set(null);
      resolve(value);
    };
    addEventListener("popstate", cancel);
    asked.set(
      h(
        Modal,
        { key: {}, label: title, kind: "question", close: cancel },
        h("h2", {}, title),
        draw(answer),
      ),
    );
  });
}

/**
 * A dialog's content with its two buttons. The focus starts on Cancel if the action is `dangerous`.
 * @param {{action: string, dangerous?: boolean, disabled?: boolean, submit: () => void, cancel: () => void, children?: Children}} props
 */
export function Form({ action, dangerous, disabled, submit, cancel, children }) {
  /** @param {Event} event */
  const onSubmit = (event) => {
    event.preventDefault();
    if (!disabled) submit();
  };
  return h(
    "form",
    { onSubmit },
    children,
    h(
      "div",
      { class: "row end" },
      h("button", { type: "button", autofocus: dangerous, onClick: () => cancel() }, "Cancel"),
      h(
        "button",
        {
          class: dangerous ? "danger" : "primary",
          autofocus: !dangerous,
          "aria-disabled": disabled,
        },
        action,
      ),
    ),
  );
}

/**
 * @param {{title: string, action: string, dangerous?: boolean}} question
 * @param {Children[]} paragraphs
 * @returns {Promise<boolean | undefined>}
 */
export function confirm({ title, ...button }, ...paragraphs) {
  const content = paragraphs.map((part) => (typeof part === "string" ? h("p", {}, part) : part));
  return ask(title, (answer) =>
    h(Form, { ...button, submit: () => answer(true), cancel: answer }, content),
  );
}
