import {
  Combobox, ComboboxInput, ComboboxOption, ComboboxOptions, Dialog, DialogBackdrop, DialogPanel, Field, Label,
  Listbox, ListboxButton, ListboxOption, ListboxOptions, Menu, MenuButton, MenuItem, MenuItems, Switch,
} from '@headlessui/react';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import './utilities.css';

const panel = 'rounded border bg-white p-2 transition duration-150 data-closed:scale-95 data-closed:opacity-0';

function Ticket() {
  const [state, setState] = useState('Open');
  const [query, setQuery] = useState('');
  const [closing, setClosing] = useState(false);
  const [note, setNote] = useState('');
  const teams = ['Billing', 'Sales', 'Security'].filter((team) => team.toLowerCase().startsWith(query));
  const discard = () => {
    setClosing(false);
    setNote('Discarded');
  };
  return (
    <div className="flex items-center gap-6 p-8">
      <Listbox value={state} onChange={setState}>
        <ListboxButton>{`State: ${state}`}</ListboxButton>
        <ListboxOptions anchor="bottom" transition className={panel}>
          {['Open', 'Merged', 'Waiting'].map((one) => (
            <ListboxOption key={one} value={one} disabled={one === 'Merged'}>{one}</ListboxOption>
          ))}
        </ListboxOptions>
      </Listbox>
      <Combobox onChange={(team) => setNote(`Assigned to ${team}`)}>
        <ComboboxInput aria-label="Team" className="border" onChange={(event) => setQuery(event.target.value)} />
        <ComboboxOptions anchor="bottom" className={panel}>
          {teams.map((team) => <ComboboxOption key={team} value={team}>{team}</ComboboxOption>)}
        </ComboboxOptions>
      </Combobox>
      <Menu>
        <MenuButton>Options</MenuButton>
        <MenuItems anchor="bottom" transition className={panel}>
          <MenuItem><button onClick={() => setClosing(true)}>Discard</button></MenuItem>
        </MenuItems>
      </Menu>
      <Field className="flex gap-2">
        <Switch className="peer h-6 w-10 rounded-full bg-gray-300 data-checked:bg-blue-600" />
        <Label>Private</Label>
        <span className="peer-data-checked:hidden">Anyone can read this</span>
      </Field>
      <p>{note}</p>
      <Dialog open={closing} onClose={setClosing} className="relative z-10">
        <DialogBackdrop transition className="fixed inset-0 bg-black/30 duration-200 data-closed:opacity-0" />
        <div className="fixed inset-0 flex items-center justify-center">
          <DialogPanel transition className={panel}><button onClick={discard}>Yes, discard</button></DialogPanel>
        </div>
      </Dialog>
    </div>
  );
}

createRoot(document.querySelector('main')).render(<Ticket />);
