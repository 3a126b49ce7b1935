<?xml version="1.0"?>
<opsa-mef>
  <define-fault-tree name="Plant">
    <define-gate name="NoCooling">
      <or>
        <basic-event name="Valve"/>
        <atleast min="2"><gate name="TrainA"/><gate name="TrainB"/><gate name="TrainC"/></atleast>
      </or>
    </define-gate>
    <define-gate name="TrainA"><or><basic-event name="PumpA"/><basic-event name="Grid"/></or></define-gate>
    <define-gate name="TrainB"><or><basic-event name="PumpB"/><basic-event name="Grid"/></or></define-gate>
    <define-gate name="TrainC"><or><basic-event name="PumpC"/><basic-event name="Diesel"/></or></define-gate>
  </define-fault-tree>
  <model-data>
    <define-basic-event name="PumpA"><exponential><float value="4e-5"/><system-mission-time/></exponential></define-basic-event>
    <define-basic-event name="PumpB"><exponential><float value="3e-5"/><system-mission-time/></exponential></define-basic-event>
    <define-basic-event name="PumpC"><exponential><float value="2e-5"/><system-mission-time/></exponential></define-basic-event>
    <define-basic-event name="Grid"><exponential><float value="2e-6"/><system-mission-time/></exponential></define-basic-event>
    <define-basic-event name="Diesel"><float value="0.03"/></define-basic-event>
    <define-basic-event name="Valve"><float value="4e-4"/></define-basic-event>
  </model-data>
</opsa-mef>
