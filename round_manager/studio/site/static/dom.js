// Building and finding elements. Text is only ever set as text.
import { Failure } from "./server.js";

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`The page has no ${kind.name} #${id}.`);
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/** @param {HTMLElement} place @param {string} message */
export function tell(place, message, alarming = false) {
  place.textContent = message;
  place.classList.toggle("alarming", alarming);
}

/** Say what went wrong, with a way back in if the login has expired.
 * @param {HTMLElement} place @param {unknown} error */
export function complain(place, error, before = "") {
  tell(place, before + (error instanceof Error ? error.message : String(error)), true);
  if (error instanceof Failure && error.status === 401) {
    place.append(" ", make("a", { href: "/user/login/?next=/review" }, "Log in again"));
  }
}
