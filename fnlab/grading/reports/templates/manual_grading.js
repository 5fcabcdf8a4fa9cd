// Replaces how formgrader's page saves scores and comments.
//
// nbgrader's views (formgrade_models.js) ignore a failed request, and clamp a score to its range.
// Their <input type="number"> also drops a decimal comma, so that 7,5 becomes 75 and then the
// maximum. Here a field keeps its text until the server has stored it or the grader discards it.
(() => {
  "use strict";

  const REQUEST_TIMEOUT_MS = 20000;
  const DECIMAL_NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/;
  const NAVIGATION_LINKS = "nav .previous a, nav .next a, .breadcrumb li:not(.live-notebook) a";
  const editors = [];

  /** Return the number in `text`, or null if it is empty, which removes the manual score. */
  function parseScore(text) {
    const trimmedText = text.trim();
    if (trimmedText === "") {
      return null;
    }
    if (!DECIMAL_NUMBER.test(trimmedText)) {
      throw new Error(`"${trimmedText}" is not a decimal number, such as 7.5 or 7,5.`);
    }
    return Number(trimmedText.replace(",", "."));
  }

  /** Return the cause and the remedy of an Error or of a failed jQuery request. */
  function describeFailure(failure) {
    if (failure instanceof Error) {
      return failure.message;
    }
    if (failure.status === 0) {
      return "The server does not respond. Check that it is running, and retry.";
    }
    if (failure.status === 401 || failure.status === 403) {
      return "The session has expired. Log in to Jupyter in another tab, and retry.";
    }
    return (
      failure.responseJSON?.message ??
      `The server's response is invalid (HTTP ${failure.status}). See its log, and retry.`
    );
  }

  function createAlert(title, message) {
    const $alert = $('<div class="alert alert-danger" role="alert">');
    $alert.append($("<strong>").text(title), " ", $("<span>").text(message));
    return $alert.appendTo("#save-errors");
  }

  function createButton(label, onClick) {
    return $('<button type="button" class="btn btn-default btn-sm">').text(label).click(onClick);
  }

  /** Saves the fields of one GradeUI or CommentUI. The view's model has the stored values. */
  class FieldEditor {
    /** `fields` maps each of the model's attributes to its element, and `parseText` converts. */
    constructor(view, label, fields, parseText) {
      this.view = view;
      this.label = label;
      this.fields = fields;
      this.parseText = parseText;
      this.draftKey = `fnlab-draft-${view.model.id}`;
      this.submittedTexts = this.readTexts();
      this.requestQueue = Promise.resolve();
      this.pendingCount = 0;
      this.$alert = null;

      view.stopListening(view.model, "change"); // rendering would overwrite unsaved text
      for (const $field of Object.values(fields)) {
        $field.prop("readOnly", false).on("input", () => this.updateStatus());
      }
      editors.push(this);
      this.restoreDraft();
    }

    get isEdited() {
      return !_.isEqual(this.readTexts(), this.submittedTexts);
    }

    get isUnsaved() {
      return this.isEdited || this.pendingCount > 0 || this.$alert !== null;
    }

    readTexts() {
      return mapValues(this.fields, ($field) => $field.val());
    }

    /** Show the text that an earlier page left unsaved. The answer may have changed since. */
    restoreDraft() {
      const draft = JSON.parse(localStorage.getItem(this.draftKey));
      if (draft && !_.isEqual(draft, this.submittedTexts)) {
        for (const [attribute, $field] of Object.entries(this.fields)) {
          $field.val(draft[attribute]);
        }
        this.submittedTexts = draft;
        this.showError("You typed this before the page was loaded. Check it, and retry.");
      }
      this.updateStatus();
    }

    /** Queue a request, so that the server stores successive values in order. */
    save() {
      const texts = this.readTexts();
      this.submittedTexts = texts;
      this.pendingCount += 1;
      this.updateStatus();
      this.requestQueue = this.requestQueue.then(() => this.sendRequest(texts));
    }

    async sendRequest(texts) {
      const model = this.view.model;
      try {
        const options = { attrs: mapValues(texts, this.parseText), timeout: REQUEST_TIMEOUT_MS };
        model.set(await Backbone.sync("update", model, options));
        this.clearError();
      } catch (failure) {
        this.showError(describeFailure(failure));
      }
      this.pendingCount -= 1;
      if (this.isUnsaved) {
        this.view.$glyph.stop(true, true).hide();
      } else {
        this.showStoredValues();
        this.view.animateSaved();
      }
      this.updateStatus();
    }

    async discard() {
      await this.requestQueue;
      this.clearError();
      this.showStoredValues();
      this.updateStatus();
    }

    showStoredValues() {
      this.view.render();
      this.submittedTexts = this.readTexts();
    }

    showError(message) {
      this.clearError();
      const title = `Not saved: the ${this.label} for ${this.view.model.get("name")}.`;
      this.$alert = createAlert(title, message).append(
        createButton("Retry", () => this.save()),
        createButton("Discard", () => this.discard()),
      );
    }

    clearError() {
      this.$alert?.remove();
      this.$alert = null;
    }

    /** Style the fields, and keep unsaved text in localStorage, where it survives a reload. */
    updateStatus() {
      for (const $field of Object.values(this.fields)) {
        $field.toggleClass("unsaved", this.isUnsaved).attr("aria-invalid", this.$alert !== null);
      }
      if (this.isUnsaved) {
        localStorage.setItem(this.draftKey, JSON.stringify(this.readTexts()));
      } else {
        localStorage.removeItem(this.draftKey);
      }
    }
  }

  function mapValues(object, convert) {
    return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
  }

  function hasUnsavedFields() {
    return editors.some((editor) => editor.isUnsaved);
  }

  /** Save the edited fields, and call `navigate` only if every field is then saved. */
  async function saveAndNavigate(navigate) {
    editors.filter((editor) => editor.isEdited).forEach((editor) => editor.save());
    await Promise.all(editors.map((editor) => editor.requestQueue));
    if (hasUnsavedFields()) {
      $("#save-errors").fadeOut(100).fadeIn(100);
    } else {
      navigate();
    }
  }

  const StockGradeUI = GradeUI;
  GradeUI = StockGradeUI.extend({
    initialize() {
      StockGradeUI.prototype.initialize.call(this);
      const fields = { manual_score: this.$score, extra_credit: this.$extra_credit };
      this.editor = new FieldEditor(this, "score", fields, parseScore);
    },
    save() {
      this.editor.save();
    },
    assignFullCredit() {
      this.assignScore(this.model.get("max_score"));
    },
    assignNoCredit() {
      this.$extra_credit.val(0);
      this.assignScore(0);
    },
    assignScore(score) {
      this.$score.val(score).select().focus();
      this.save();
    },
  });

  const StockCommentUI = CommentUI;
  CommentUI = StockCommentUI.extend({
    initialize() {
      StockCommentUI.prototype.initialize.call(this);
      this.editor = new FieldEditor(this, "comment", { manual_comment: this.$comment }, String);
      autosize.update(this.$comment);
    },
    save() {
      this.editor.save();
    },
  });

  // The keyboard shortcuts for the next and the previous submission call this.
  FormGrader.prototype.save = saveAndNavigate;

  $(document).on("click", NAVIGATION_LINKS, (event) => {
    if (hasUnsavedFields()) {
      event.preventDefault();
      const url = event.currentTarget.href;
      saveAndNavigate(() => window.location.assign(url));
    }
  });

  window.addEventListener("beforeunload", (event) => {
    if (hasUnsavedFields()) {
      event.preventDefault();
    }
  });

  $(document).ajaxError((_event, request, settings) => {
    if (settings.type === "GET" && /\/api\/(grades|comments)\?/.test(settings.url)) {
      createAlert("Not loaded: scores or comments.", describeFailure(request)).append(
        createButton("Retry", () => window.location.reload()),
      );
    }
  });

  document.addEventListener("DOMContentLoaded", () => {
    // Offline, MathJax is not loaded, and FormGrader.init would throw before it binds the keys.
    window.MathJax ??= { Hub: { Startup: { signal: { Interest: (notify) => notify("End") } } } };
    $('<div id="save-errors">').appendTo("body");
    $("input.score, input.extra-credit").attr({
      type: "text",
      inputmode: "decimal",
      autocomplete: "off",
    });
    // Nothing saves a field until its values are loaded and it has a FieldEditor.
    $("input.score, input.extra-credit, textarea.comment").prop("readOnly", true);
  });
})();
