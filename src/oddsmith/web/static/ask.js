// Enter sends a draft, and a contract shows only the fields of its type.
document.querySelector(".draft textarea")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
});

const type = document.querySelector("#type");
function showOwnFields() {
  for (const field of document.querySelectorAll("[data-for]")) {
    field.hidden = !field.dataset.for.split(" ").includes(type.value);
  }
}
if (type) {
  type.addEventListener("change", showOwnFields);
  showOwnFields();
}
