// There is no server behind this app, so the page itself knows the one account.
{
  const email = /** @type {HTMLInputElement} */ (document.querySelector("#email"));
  const password = /** @type {HTMLInputElement} */ (document.querySelector("#password"));

  if (localStorage.getItem("account")) location.replace("list.html");

  document.querySelector("#sign-in")?.addEventListener("submit", (event) => {
    event.preventDefault();
    if (email.value === "ada@example.com" && password.value === "lovelace-1815") {
      localStorage.setItem("account", email.value);
      location.assign("list.html");
    } else {
      document.querySelector("#error")?.removeAttribute("hidden");
    }
  });
}
