// Builds elements. A string is always a text node, so stored text is never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(9).filter((child) => child != null && child !== false && child !== "");
const isAttributes = (value) => value?.constructor === Object;

// The tag may have classes: "p.quiet".
function make(create, tag, children) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  element.classList.add(...classes.filter(Boolean));
  return fill(element, isAttributes(children[0]) ? children.shift() : {}, children);
}

export const h = (tag, ...rest) => make((name) => document.createElement(name), tag, rest);
export const svg = (tag, ...rest) =>
  make((name) => document.createElementNS("http://www.w3.org/2000/svg", name), tag, rest);
export const put = (element, ...children) => element.replaceChildren(...present(children));

export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
export const spaced = (name) => name.replaceAll("_", " ");
export const count = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
