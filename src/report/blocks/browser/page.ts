// Runs in the HTML report.
import { copyOnClick } from "./copy.ts";
import { drawWhenShown } from "./figure.ts";
import { unfoldForPrint } from "./print.ts";
import { sortOnClick } from "./sort.ts";

document.querySelectorAll("figure").forEach(drawWhenShown);
document.querySelectorAll(".code").forEach(copyOnClick);
document.querySelectorAll(".sort").forEach(sortOnClick);
unfoldForPrint();
