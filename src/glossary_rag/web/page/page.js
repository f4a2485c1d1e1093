// The page's HTML is replaced as answers arrive, so one listener on the document serves all of it.
document.addEventListener("click", (event) => {
  const button = event.target.closest?.("button");
  if (button?.dataset.opens) {
    const passage = document.getElementById(button.dataset.opens);
    if (passage) {
      passage.open = true;
      passage.querySelector("summary").focus();
      passage.scrollIntoView({ block: "nearest" });
    }
  } else if (button?.dataset.asks) {
    const box = document.querySelector("#question textarea, #question input");
    box.value = button.dataset.asks;
    box.dispatchEvent(new Event("input", { bubbles: true }));
    setTimeout(() => document.getElementById("ask").click());
    box.focus();
  } else if (button?.dataset.copies) {
    navigator.clipboard?.writeText(button.dataset.copies).then(() => (button.textContent = "Copied"));
  }
});

function exportConversation() {
  const turns = [...document.querySelectorAll("[data-markdown]")].map((turn) => turn.dataset.markdown);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([turns.join("\n\n") + "\n"], { type: "text/markdown" }));
  link.download = "conversation.md";
  link.click();
}
