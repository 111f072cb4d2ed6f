import "./editor.js";
import "./instances.css";
import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import { Plus } from "lucide";
import { app } from "../../app.js";
import { icon } from "../../ui/icon.js";
import { Query } from "../../ui/query.js";
import { backLink, hrefHere, keepFocusIn } from "../../ui/subpage.js";
import { View } from "../../ui/view.js";
import { type Catalog, CATALOG_EVENTS, readCatalog, typeOf } from "./catalog.js";
import { instanceList, typeList } from "./list.js";

/** The list; `?id=` is one instance, `?new=` the choice of a type, and `?new=TYPE` its form. */
export default class InstancesPage extends View {
  readonly #catalog = new Query(this, readCatalog, CATALOG_EVENTS);

  override connectedCallback(): void {
    super.connectedCallback();
    this.keep(keepFocusIn(this));
  }

  protected override render(): unknown {
    return html`<div class="page">${this.#content()}</div>`;
  }

  #content(): unknown {
    const { query } = app.router.route;
    const id = query.get("id");
    const newType = app.gateway.can("operator.admin") ? query.get("new") : null;
    if (id || newType) {
      const editor = this.#catalog.render((catalog) => editorFor(catalog, id, newType));
      return html`${backLink("Instances")}${editor}`;
    }
    return newType === null ? this.#list() : this.#typeChoice();
  }

  #list(): unknown {
    const mayAdd = app.gateway.can("operator.admin") && !!this.#catalog.value?.types.length;
    const add = html`
      <a class="button primary" href=${hrefHere({ new: "" })}>${icon(Plus)}New instance</a>
    `;
    return html`
      <div class="page-header">
        <div>
          <h1>Instances</h1>
          <p class="muted">Configured uses of plugins, each with its own settings and secrets.</p>
        </div>
        ${mayAdd ? add : nothing}
      </div>
      ${this.#catalog.render(instanceList)}
    `;
  }

  #typeChoice(): unknown {
    return html`
      ${backLink("Instances")}
      <div>
        <h1>New instance</h1>
        <p class="muted">Choose what it is an instance of.</p>
      </div>
      ${this.#catalog.render(typeList)}
    `;
  }
}

function editorFor(catalog: Catalog, id: string | null, newType: string | null): unknown {
  const instance = catalog.instances.find((it) => it.id === id);
  const type = typeOf(catalog, id ? instance?.type : (newType ?? undefined));
  const editor = html`<hf-instance-editor
    .instance=${instance}
    .type=${type}
  ></hf-instance-editor>`;
  return keyed(JSON.stringify([id, newType]), editor);
}

customElements.define("hf-instances-page", InstancesPage);
