import '@shoelace-style/shoelace/dist/themes/light.css';
import '@shoelace-style/shoelace/dist/shoelace.js';
import { LitElement, html } from 'lit';

class Booking extends LitElement {
  static properties = { note: { state: true } };

  book(event) {
    event.preventDefault();
    if (!event.target.reportValidity()) return;
    const fields = new FormData(event.target);
    this.note = `Booked a ${fields.get('room')} for ${fields.get('guest')}`;
  }

  render() {
    const dialog = () => this.renderRoot.querySelector('sl-dialog');
    return html`
      <sl-tab-group>
        <sl-tab slot="nav" panel="book">Stay</sl-tab>
        <sl-tab slot="nav" panel="manage">Manage</sl-tab>
        <sl-tab-panel name="book">
          <form @submit=${this.book}>
            <sl-input name="guest" label="Guest" required></sl-input>
            <sl-select name="room" label="Room" value="single" hoist>
              <sl-option value="single">Single</sl-option>
              <sl-option value="suite">Suite</sl-option>
            </sl-select>
            <sl-button type="submit">Book</sl-button>
          </form>
        </sl-tab-panel>
        <sl-tab-panel name="manage">
          <sl-tooltip content="Free until noon"><sl-button @click=${() => dialog().show()}>Cancel stay</sl-button></sl-tooltip>
          <sl-dropdown hoist @sl-select=${(event) => (this.note = `Added ${event.detail.item.value}`)}>
            <sl-button slot="trigger" caret>Extras</sl-button>
            <sl-menu><sl-menu-item value="parking">Parking</sl-menu-item></sl-menu>
          </sl-dropdown>
          <sl-details summary="House rules">No pets</sl-details>
        </sl-tab-panel>
      </sl-tab-group>
      <sl-dialog label="Cancel this stay?" @sl-after-hide=${() => (this.note = 'Stay kept')}>
        <sl-button slot="footer" @click=${() => dialog().hide()}>Keep it</sl-button>
      </sl-dialog>
      <sl-alert ?open=${this.note}>${this.note}</sl-alert>
    `;
  }
}

customElements.define('hotel-booking', Booking);
document.querySelector('main').append(new Booking());
