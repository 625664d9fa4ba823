import { Dialog, DropdownMenu, Select, Tabs, Toast, Tooltip } from 'radix-ui';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import './radix.css';

function Rename({ notify }) {
  const [title, setTitle] = useState('Roadmap');
  return (
    <Dialog.Root>
      <Dialog.Trigger>Rename</Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="overlay" />
        <Dialog.Content className="panel dialog" aria-describedby={undefined}>
          <Dialog.Title>Rename the project</Dialog.Title>
          <input aria-label="Title" value={title} onChange={(event) => setTitle(event.target.value)} />
          <Dialog.Close onClick={() => notify(`Renamed to ${title}`)}>Save</Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

const More = ({ notify }) => (
  <DropdownMenu.Root>
    <DropdownMenu.Trigger>More</DropdownMenu.Trigger>
    <DropdownMenu.Portal>
      <DropdownMenu.Content className="panel">
        <DropdownMenu.Item disabled>Delete</DropdownMenu.Item>
        <DropdownMenu.Sub>
          <DropdownMenu.SubTrigger>Share</DropdownMenu.SubTrigger>
          <DropdownMenu.SubContent className="panel">
            <DropdownMenu.Item onSelect={() => notify('Link sent')}>By mail</DropdownMenu.Item>
          </DropdownMenu.SubContent>
        </DropdownMenu.Sub>
      </DropdownMenu.Content>
    </DropdownMenu.Portal>
  </DropdownMenu.Root>
);

const Priority = ({ notify }) => (
  <Select.Root defaultValue="Low" onValueChange={(level) => notify(`Priority is ${level}`)}>
    <Select.Trigger aria-label="Priority"><Select.Value /></Select.Trigger>
    <Select.Portal>
      <Select.Content className="panel">
        <Select.Viewport>
          {['Low', 'High', 'Urgent'].map((level) => (
            <Select.Item key={level} value={level}><Select.ItemText>{level}</Select.ItemText></Select.Item>
          ))}
        </Select.Viewport>
      </Select.Content>
    </Select.Portal>
  </Select.Root>
);

function Project() {
  const [toast, setToast] = useState('');
  return (
    <Toast.Provider>
      <Rename notify={setToast} /> <More notify={setToast} /> <Priority notify={setToast} />
      <Tooltip.Provider delayDuration={200}>
        <Tooltip.Root>
          <Tooltip.Trigger>Watch</Tooltip.Trigger>
          <Tooltip.Content className="panel">Get every update</Tooltip.Content>
        </Tooltip.Root>
      </Tooltip.Provider>
      <Tabs.Root defaultValue="tasks">
        <Tabs.List><Tabs.Trigger value="tasks">Tasks</Tabs.Trigger><Tabs.Trigger value="files">Files</Tabs.Trigger></Tabs.List>
        <Tabs.Content value="tasks">Two open tasks</Tabs.Content>
        <Tabs.Content value="files">No files</Tabs.Content>
      </Tabs.Root>
      {toast && <Toast.Root key={toast} className="panel"><Toast.Title>{toast}</Toast.Title></Toast.Root>}
      <Toast.Viewport className="toasts" />
    </Toast.Provider>
  );
}

createRoot(document.querySelector('main')).render(<Project />);
