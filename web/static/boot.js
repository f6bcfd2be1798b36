// Starts the page. It is a file of its own because the security policy allows no inline script.
// The import is dynamic so that its failure can be caught.
try {
  const { default: init } = await import("./page.js");
  await init();
} catch (error) {
  console.error(error);
  const status = document.querySelector(".boot");
  if (status) {
    status.textContent =
      "sweepcheck could not be loaded. Check your connection and reload the page. It needs a browser from mid-2024 or later.";
  }
}
