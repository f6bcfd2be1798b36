// Starts the page. It is a file of its own because the security policy allows no inline script.
import init from "./page.js";

try {
  await init();
} catch (error) {
  const status = document.querySelector(".boot");
  if (status) status.textContent = `sweepcheck could not start: ${error}`;
}
