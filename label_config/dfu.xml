<View>
  <Style>
    .rounds-bar { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: center; }
    .rounds-bar .lsf-labels, .rounds-bar .lsf-choices { margin: 2px 0; }
    .rounds-bar .lsf-choices * { font-size: 18px; font-weight: 600; }
    .rounds-note * { color: #ea580c !important; }
  </Style>
  <View className="rounds-bar">
    <Header size="5" style="font-size: 14px; font-weight: 400; margin: 0" value="Accept only if the diagnosis is right and each ulcer has one tight box. This is an annotation aid, not a diagnostic device."/>
    <View className="rounds-note"><Header size="5" style="font-size: 14px; margin: 0" value="$note"/></View>
  </View>
  <View className="rounds-bar">
    <Choices name="diagnosis" toName="image" choice="single-radio" showInline="true">
      <Choice value="ulcer" hotkey="2"/>
      <Choice value="healthy" hotkey="3"/>
    </Choices>
    <Header size="5" style="font-size: 14px; margin: 0" value="Submit accepts · to discard, Skip, or tick discard and Submit · 2 ulcer · 3 healthy · 1, then drag, adds a box"/>
    <RectangleLabels name="box" toName="image" smart="false" opacity="0" strokeWidth="3" canRotate="false">
      <Label value="ulcer" html="box" background="#ca9a00" hotkey="1"/>
    </RectangleLabels>
    <Choices name="discard" toName="image" choice="multiple" showInline="true">
      <Choice value="discard" hotkey="4"/>
    </Choices>
    <Header size="5" style="font-size: 14px; font-weight: 400; margin: 0" value="$name"/>
  </View>
  <!-- Keep the photo on the left: centred, the editor ignores drawing near its right edge. -->
  <Image name="image" value="$image" zoom="true" zoomControl="true" rotateControl="false"
         defaultZoom="fit" maxWidth="100%" maxHeight="calc(100vh - 190px)"/>
</View>
