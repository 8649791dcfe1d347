// Behaviour that markup asks for with data attributes, since the CSP forbids inline handlers.

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-autosubmit]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-print]")) print();
  const button = target.closest("[data-copy]");
  if (button) {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source);
    // There is no clipboard over plain HTTP; the text is then left selected.
    await navigator.clipboard?.writeText(source.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  }
});

// The admin's Select2 is named by its chosen value alone, so an empty one has no name.
addEventListener("load", () => {
  for (const select of document.querySelectorAll("select.admin-autocomplete")) {
    const [label] = select.labels;
    label.id ||= `${select.id}-label`;
    for (const box of select.parentElement.querySelectorAll("[role=combobox], [role=textbox]")) {
      const named = box.getAttribute("aria-labelledby") ?? "";
      box.setAttribute("aria-labelledby", `${label.id} ${named}`);
    }
  }
});
