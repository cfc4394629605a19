// Describes elements as values, and changes the page to match. Text only ever becomes a text
// node, and an element that stays keeps its focus, its selection and its place under the pointer.

/** @import { Child, Content, Description, Property } from "./elements.js" */

const SVG_TAGS = new Set(["svg", "path", "polyline"]);

/** @type {WeakMap<Node, Description>} */
const described = new WeakMap();

/**
 * @param {string} selector A tag and its classes, such as `p.note`.
 * @param {Record<string, Property>} properties Attributes, `on…` handlers and a `key`.
 * @param {Content[]} children
 * @returns {Description}
 */
export function element(selector, properties = {}, ...children) {
  const [tag = "", ...classes] = selector.split(".");
  const names = classes.filter(Boolean).join(" ") || null;
  return { tag, properties: { class: names, ...properties }, children: flatten(children) };
}

/**
 * @param {Content} content
 * @returns {Child[]}
 */
function flatten(content) {
  if (Array.isArray(content)) return content.flatMap(flatten);
  return content ? [content] : [];
}

/**
 * @param {Child} child
 * @returns {string}
 */
function identity(child) {
  if (typeof child === "string") return "";
  return `${child.tag} ${child.properties.key ?? child.properties.id ?? child.properties.class}`;
}

/**
 * @param {Element} parent
 * @param {Content} content
 */
export function patch(parent, content) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const name = identity(described.get(node) ?? "");
    spare.set(name, [...(spare.get(name) ?? []), node]);
  }
  const nodes = flatten(content).map((child) => update(spare.get(identity(child))?.shift(), child));
  for (const node of [...spare.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {ChildNode | undefined} existing
 * @param {Child} child
 * @returns {ChildNode}
 */
function update(existing, child) {
  if (typeof child === "string") {
    const text = existing ?? document.createTextNode("");
    if (text.nodeValue !== child) text.nodeValue = child;
    return text;
  }
  const node = /** @type {Element} */ (existing ?? create(child.tag));
  const before = described.get(node)?.properties ?? {};
  for (const name of Object.keys({ ...before, ...child.properties })) {
    const value = child.properties[name] ?? null;
    if (name === "key" || value === (before[name] ?? null)) continue;
    if (name.startsWith("on") || name === "value") Reflect.set(node, name, value);
    else if (value === null || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  described.set(node, child);
  patch(node, child.children);
  return node;
}

/**
 * @param {string} tag
 * @returns {Element}
 */
function create(tag) {
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}
