---
# peer_state is `serving` before each of a test host's boots, `idle` after it, and `released` at the end.
- name: Have a peer generate a test host's load, and prove that it has not changed
  hosts: "{{ peer_name | default('none') }}"
  gather_facts: false
  become: "{{ host_become }}"
  roles: [host]
  tasks:
    - name: Keep other runs off the peer
      patchlab_lease:
        state: held
        run: "{{ lease_run }}"
        holder: "{{ lease_holder | default(none) }}"
        seconds: "{{ lease_seconds | int }}"
        timeout: 60

    - name: End the last load
      patchlab_batch:
        state: absent
        run: "{{ lease_run }}"

    - name: Install the load generators
      ansible.builtin.include_role:
        name: provision
        tasks_from: linux
      vars:
        provision_only_tools: true
      when: peer_state == 'serving'

    - name: Prove the peer's state
      ansible.builtin.include_role:
        name: proof
      vars:
        proof_moment: "{{ 'before' if peer_state == 'serving' else 'after' }}"
      when: peer_state != 'released'

    - name: Wait for the test host's call
      patchlab_peer:
        file: "{{ measure_batch_file }}"
        seconds: "{{ lease_seconds | int }}"
      when: peer_state == 'serving'

    - name: Let other runs have the peer
      patchlab_lease:
        state: ended
        run: "{{ lease_run }}"
      when: peer_state == 'released'
