// Brings what is on show up to date, and leaves alone all that has not changed. So a click, the focus, a selection and
// a scroll position outlast an update.

const keyOf = node => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ''}`;

/** To move an element would take the focus or the selection from it. */
const isInUse = node => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);

export function patchChildren(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], keyOf);
  const wanted = children.map(child => patch(spare.get(keyOf(child))?.shift(), child));
  [...spare.values()].flat().forEach(node => node.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    while (next !== node && node.parentNode === parent && isInUse(node)) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function patch(shown, wanted) {
  if (!shown) return wanted;
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
  } else if (!shown.isEqualNode(wanted)) {
    shown.getAttributeNames().filter(name => !wanted.hasAttribute(name)).forEach(name => shown.removeAttribute(name));
    for (const { name, value } of wanted.attributes) {
      // The content security policy allows a style to be set only in this way.
      if (name === 'style') shown.style.cssText = wanted.style.cssText;
      else if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    }
    patchChildren(shown, [...wanted.childNodes]);
  }
  return shown;
}
