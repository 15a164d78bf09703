// Finding and making elements. Text is only ever set as text.

/**
 * @template {Element} [T=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} [_kind] only for the type check
 * @returns {T}
 */
export function find(parent, selector, _kind) {
  return /** @type {T} */ (parent.querySelector(selector));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Fills an element from one of the page's templates. @param {Element} element @param {string} name */
export function fill(element, name) {
  element.append(find(document, `template#${name}`, HTMLTemplateElement).content.cloneNode(true));
}

/** Shows an element with that text, or hides it if there is none. @param {HTMLElement} element @param {string?} text */
export function say(element, text) {
  element.textContent = text;
  element.hidden = !text;
}

/** @param {ParentNode} parent @param {(value: string) => unknown} action is given the pressed button's value */
export function onButtons(parent, action) {
  for (const button of parent.querySelectorAll("button")) {
    button.addEventListener("click", () => action(button.value));
  }
}

/** @param {Blob} content @param {string} source the name of the recording @param {string} ending */
export function download(content, source, ending) {
  const link = make("a", { href: URL.createObjectURL(content), download: `${source.replace(/\.\w+$/, "")}.${ending}` });
  link.click();
  URL.revokeObjectURL(link.href);
}
