/** @typedef {{ name: string, category: string, packed: boolean }} Item */
{
  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const newItem = /** @type {HTMLInputElement} */ (byId("new-item"));
  const category = /** @type {HTMLSelectElement} */ (byId("category"));

  /** @type {Item[]} */
  const items = JSON.parse(localStorage.getItem("items") ?? "null") ?? [
    { name: "Tent", category: "Gear", packed: true },
    { name: "Head torch", category: "Gear", packed: false },
    { name: "Rain jacket", category: "Clothes", packed: false },
    { name: "Oat bars", category: "Food", packed: false },
  ];

  const save = () => {
    localStorage.setItem("items", JSON.stringify(items));
    const packed = items.filter((item) => item.packed).length;
    byId("progress").textContent = `${packed} of ${items.length} packed`;
    byId("bar").style.width = `${(100 * packed) / (items.length || 1)}%`;
  };

  /** @param {Item} item */
  const show = (item) => {
    const row = document.createElement("li");
    row.classList.toggle("packed", item.packed);

    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: item.packed });
    box.addEventListener("change", () => {
      item.packed = box.checked;
      row.classList.toggle("packed", item.packed);
      save();
    });
    const label = document.createElement("label");
    label.append(box, item.name);

    const tag = Object.assign(document.createElement("span"), { textContent: item.category });
    tag.className = `tag ${item.category.toLowerCase()}`;

    const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "×" });
    remove.setAttribute("aria-label", `Remove ${item.name}`);
    remove.addEventListener("click", () => {
      items.splice(items.indexOf(item), 1);
      row.remove();
      save();
    });

    row.append(label, tag, remove);
    byId("items").append(row);
  };

  byId("add").addEventListener("submit", (event) => {
    event.preventDefault();
    const item = { name: newItem.value.trim(), category: category.value, packed: false };
    if (!item.name) return;
    items.push(item);
    newItem.value = "";
    show(item);
    save();
  });

  byId("sign-out").addEventListener("click", () => {
    localStorage.removeItem("account");
    location.assign("./");
  });

  const account = localStorage.getItem("account");
  if (account) {
    byId("account").textContent = account;
    items.forEach(show);
    save();
  } else {
    location.replace("./");
  }
}
