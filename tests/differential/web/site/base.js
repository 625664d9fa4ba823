/** Shows the outcome that a flow asserts. @param {string} text */
window.say = (text) => {
  document.querySelector('#out')?.replaceChildren(text);
};
